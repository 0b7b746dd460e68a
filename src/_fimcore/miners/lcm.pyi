from typing import final

from _fimcore.divide.miner import Divide

class Lcm(Divide): ...

@final
class ClosedLcm(Lcm): ...
