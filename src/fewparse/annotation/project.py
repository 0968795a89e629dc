"""An annotation project on disk: one SQLite database, in which every change is one transaction."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike
from fewparse.annotation.schema import SCHEMA_VERSION, bring_up_to_date, version_of
from fewparse.annotation.store import Store

DATABASE, MODEL = "project.sqlite", "model"


class Project:
    """A folder with the database and the latest model."""

    def __init__(self, folder: PathLike, *, create: bool = False) -> None:
        self.folder = Path(folder)
        self.database, self.model = self.folder / DATABASE, self.folder / MODEL
        not_yet = FewparseError(f"{folder} is not a project yet; start one with --text FILE")
        if not self.database.exists():
            if not create:
                raise not_yet
            if self.folder.is_file() or self.model.exists():
                raise FewparseError(f"{folder} is in use for something else; choose a new folder")
            self.folder.mkdir(parents=True, exist_ok=True)
        with self.transaction() as store:
            version = version_of(store, self.database)
        if not (version or create):
            raise not_yet
        if version < SCHEMA_VERSION:
            with self.transaction(write=True) as store:
                # Another process may have got there first.
                bring_up_to_date(store, version_of(store, self.database))

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Store]:
        """All of it is on the disk when this returns, or else none of it."""
        try:
            with closing(sqlite3.connect(self.database, timeout=30, isolation_level=None)) as link:
                link.execute("PRAGMA synchronous = EXTRA")
                # Without it, macOS leaves a commit in the drive's cache.
                link.execute("PRAGMA fullfsync = ON")
                link.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield (store := Store(link))
                store.save_usage()
                link.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            raise FewparseError(f"{self.database}: {error}") from error
