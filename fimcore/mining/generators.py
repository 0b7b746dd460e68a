"""What makes any miner find generators."""

import weakref

from _fimcore.base.workspace import Workspace
from _fimcore.judges.generators import GeneratorJudge
from _fimcore.report.reporter import Judge, Perfect
from fimcore.problem import MakeJudge, Problem
from fimcore.run import Run
from fimcore.transactions.covers import covers_of_codes


def generator_judges(problem: Problem, run: Run) -> MakeJudge:
    covers = covers_of_codes(run, problem.data, problem.data_codes)
    # A part's rows cannot show whether the included items and the part's own one are needed.
    n_trusted = (
        0 if problem.part is None else len(problem.included) + (not problem.part.whole_prefix)
    )
    problem = weakref.proxy(problem)

    def make_judge(workspace: Workspace) -> Judge:
        # Asked only now, because an algorithm may choose to branch on perfect extensions.
        unsifted = problem.included if problem.perfect == Perfect.DROP else problem.data_codes
        return GeneratorJudge(workspace, covers, problem.data_codes, len(unsifted), n_trusted)

    return make_judge
