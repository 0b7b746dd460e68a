from typing import final

from _fimcore.divide.miner import Divide, Root

def sort_root(root: Root) -> None: ...

@final
class Sam(Divide): ...
