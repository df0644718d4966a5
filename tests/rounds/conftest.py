import pytest

from autoimprove.run.rounds import play
from autoimprove.run.session import opened

# A stand-in for a training run. The target is a few shell settings, and every run leaves a line in a diary.
TRAIN = """\
. ./model.sh
echo "$name $AUTO_IMPROVE_SEED" >> "{diary}"
eval "$also"
awk -v a="$a" -v b="$b" -v noise={noise} -v seed="$AUTO_IMPROVE_SEED" -v name="$name" 'BEGIN {{
    srand(seed % 1000003 + length(name)); print "loss:", a + b + noise * (rand() - 0.5) }}'
"""


class Lab:
    def __init__(self, project):
        self.project, self.diary, self.folder = project, project.root.parent / "diary", project.root.parent / "round"

    @staticmethod
    def model(name="original", a=50, b=50, also=""):
        return f"a={a}\n#\n#\nb={b}\n#\n#\nname={name}\nalso='{also}'\n"

    def begin(self, noise=0, also="", **keys):
        self.project.write("model.sh", self.model(also=also))
        self.project.write("train.sh", TRAIN.format(diary=self.diary, noise=noise))
        metric = {"printed": "loss", "better": "lower"}
        workload = {"command": "sh train.sh", "timeout": 500, "writes": [str(self.project.root.parent)]}
        self.project.brief(target="model.sh", workload=workload, metric=metric, **keys).begin()
        self.diary.write_text("")
        return self

    def offer(self, **candidates):
        self.folder.mkdir(exist_ok=True)
        for old in self.folder.iterdir():
            old.unlink()
        for name, content in candidates.items():
            (self.folder / name).write_text(content if isinstance(content, str) else self.model(name, **content))
        return self.folder

    def play(self, slots=2, **candidates):
        """Each try by its note."""
        with opened(self.project.root, "try") as session:
            found = play.read_candidates(session, self.offer(**candidates))
            return {made.note: made for made in play.attempt_round(session, found, slots=slots)}

    def reasons(self, **candidates):
        return {note: made.verdict.reason for note, made in self.play(**candidates).items()}

    def seeds(self, name):
        return [line.split()[1] for line in self.diary.read_text().splitlines() if line.split()[0] == name]


@pytest.fixture
def lab(project):
    return Lab(project)
