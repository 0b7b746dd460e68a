from typing_extensions import disjoint_base

from _fimcore.report.reporter import Judge

@disjoint_base
class Hereditary(Judge): ...
