def demo(): pass
def train(): pass
def parse(): pass
def info(): pass
