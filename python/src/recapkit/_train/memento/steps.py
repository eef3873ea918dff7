"""The steps that `__main__` can run. Each imports its code on demand, since the libraries take seconds to load."""

from recapkit._train.job import Job, Stage


def prepare(job: Job) -> None:
    from recapkit._train.memento.prepare import prepare

    prepare(job)


def train(job: Job, stage: Stage) -> None:
    from recapkit._train.memento.train import train

    train(job, stage)


def convert(job: Job) -> None:
    from recapkit._train.memento.convert import convert

    convert(job)
