"""The keys of a brief. Each description is the fix shown for a bad value."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from autoimprove.brief.prompt import PromptHoldoutSpec, PromptSpec

RUN_METRICS = ("time", "memory")
FILE_METRICS = ("bytes", "lines", "complexity", "nodes", "words", "tokens", "grade")
SOURCE_FILES = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".tsx")  # which a worker can load and trace

Reference = Annotated[str, Meta(pattern=r"^(.+:[\w$.]+)?$", description="FILE:FUNCTION, such as src/parser.py:parse")]
Command = Annotated[str, Meta(description="a shell command on one line, in quotes if it starts with { or [")]
Count = Annotated[int, Meta(gt=0, description="a whole number above 0")]
Amount = Annotated[float, Meta(gt=0, lt=1e12, description="a number above 0, with no unit")]
Fraction = Annotated[float, Meta(ge=0, lt=1, description="a percentage such as 2%, or a fraction such as 0.02")]
Texts = Annotated[list[str], Meta(description="a list of texts, each in quotes if it holds a colon or a comma")]
Direction = Annotated[Literal["lower", "higher"], Meta(description="lower or higher")]


Ignorable = Annotated[
    list[
        Literal["order", "messages", "output", "logs", "state", "dtypes", "growth", "unreached", "seeds", "constants"]
    ],
    Meta(description="some of: order, messages, output, logs, state, dtypes, growth, unreached, seeds, constants"),
]


class WorkloadSpec(PromptSpec, kw_only=True):
    function: Reference = ""
    command: Command = ""
    inputs: Command = ""
    record: Command = ""  # a command whose calls of `function` are recorded and varied, in place of `inputs`
    build: Command = ""
    setup: Command = ""  # prepares each input, off the clock
    score: Command = ""  # runs after `command` and prints the metric; it alone may read `holdout.files`
    runs: Count = 1  # how many runs of one build must repay extra work in the build
    timeout: Amount | None = None
    python: str = ""
    node: str = ""
    writes: Texts = field(default_factory=list)  # places outside the private copy that judged code may write to
    calls: Count = 100  # how many calls of one process must repay extra work at import
    outputs: Texts | None = None  # files that a command writes; found by watching it when absent


class Metric(Struct, kw_only=True):
    name: str = ""
    printed: str = ""
    pattern: str = ""  # a regular expression whose one group is the printed number
    better: Direction = "lower"

    @property
    def label(self) -> str:
        return self.printed or self.name


class Guard(Struct, kw_only=True):
    limit: Annotated[float, Meta(ge=0, lt=1e6, description="a percentage such as 10%")] = 0.0
    better: Direction | None = None


class Oracle(Struct, kw_only=True):
    same_as_original: Annotated[bool, Meta(description="true or false")] = False
    tolerance: Fraction | None = None
    properties: Reference = ""
    command: Command = ""
    must_keep: Texts = []
    must_not: Texts = []
    may_drop: Texts = []  # facts of prose that need not survive; `*` stands for any text
    wordings: Annotated[dict[str, list[str]], Meta(description="lines such as `30 days: [a month, thirty days]`")] = {}
    pinned: Texts = []  # names in a Python target whose statements and functions may not change
    ignore: Ignorable = []
    valid: Reference = ""  # says which searched inputs a real caller could send
    checks: Count = 400  # fresh inputs that a function must get right before it is kept

    @property
    def compares(self) -> bool:
        return self.same_as_original or self.tolerance is not None


class Holdout(PromptHoldoutSpec, kw_only=True):
    inputs: Command = ""
    command: Command = ""
    files: Texts = field(default_factory=list)  # globs of files that neither proposers nor the target may read


class Budget(Struct, kw_only=True):
    iterations: Count | None = None
    minutes: Amount | None = None
    usd: Amount | None = None
    flat_rounds: Count | None = None


class Resources(Struct, kw_only=True):
    """What one sample needs, which sets how many of a round's samples run at once."""

    cpus: Amount | None = None  # under 1 for a judge that mostly waits
    gpus: Annotated[float, Meta(ge=0, lt=1e6, description="a number, such as 1 or 0.5")] = 0.0
    ship: Texts = []  # files that may go to a cluster though git does not track them


class Brief(Struct, kw_only=True):
    goal: str = ""
    target: Texts = []
    workload: WorkloadSpec = field(default_factory=WorkloadSpec)
    metric: Metric = field(default_factory=Metric)
    oracle: Oracle = field(default_factory=Oracle)
    holdout: Holdout = field(default_factory=Holdout)
    budget: Budget = field(default_factory=Budget)
    resources: Resources = field(default_factory=Resources)
    guards: dict[str, Guard] = {}
    min_gain: Fraction | None = None
    protect: Texts = []
    link: Texts = []  # big folders that the private copies link to instead of copying

    @property
    def is_prompt(self) -> bool:
        return bool(self.workload.prompt or self.workload.eval_set)

    @property
    def runs_code(self) -> bool:
        """Whether there is a function or a command to run, apart from any tests."""
        return bool(self.workload.function or self.workload.command)

    @property
    def runs_anything(self) -> bool:
        """Tests and a build count too."""
        return bool(self.runs_code or self.oracle.command or self.workload.build)

    @property
    def kind(self) -> str:
        """A name for people and for the ledger. Code asks the questions above."""
        if self.is_prompt:
            return "prompt"
        if self.workload.function:
            return "function"
        return "command" if self.workload.command else "text"

    @property
    def least_gain(self) -> float:
        if self.min_gain is not None:
            return self.min_gain
        return 0.01 if self.metric.name in RUN_METRICS else 0.0


def file_of(reference: str) -> str:
    return reference.rpartition(":")[0]
