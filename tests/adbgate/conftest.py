import pytest


@pytest.fixture
def answering(serve):
    """A probe of a fake with canned answers: by pattern, a stdout or (stdout, stderr, status)."""

    def probe(answers, profile=None, **options):
        bench = serve(profile, **options)
        for pattern, answer in answers.items():
            stdout, stderr, status = (answer, "", 0) if isinstance(answer, str) else answer
            bench.add_fault(command=pattern, kind="error", stdout=stdout, stderr=stderr, status=status)
        return bench.probe()

    return probe
