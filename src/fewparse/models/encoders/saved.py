"""The encoders that a model folder can hold."""

from typing import Annotated

from pydantic import Field

from fewparse.models.encoders.partitioned import PartitionedDescription
from fewparse.models.encoders.pretrained import PretrainedDescription
from fewparse.models.encoders.scratch import ScratchDescription
from fewparse.models.encoders.student import StudentDescription

SavedEncoder = Annotated[
    PretrainedDescription | ScratchDescription | StudentDescription | PartitionedDescription,
    Field(discriminator="kind"),
]
