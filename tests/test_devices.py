import time
from random import Random

import pytest
import torch

from lexgraft.modeling.devices import side_by_side

CPU = torch.device("cpu")


@pytest.fixture(params=[1, 2, 8])
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield request.param
    torch.set_num_threads(before)


def test_jobs_are_done_once_and_come_back_in_order(threads):
    random, done = Random(0), []
    pauses = [random.random() / 200 for _ in range(40)]

    def work(pause):
        time.sleep(pause)
        done.append(pause)
        return -pause

    assert list(side_by_side(work, pauses, CPU)) == [-pause for pause in pauses]
    assert sorted(done) == sorted(pauses)
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize("bad", [0, 1, 9])
def test_a_failed_job_raises_its_error_and_gives_the_threads_back(threads, bad):
    with pytest.raises(ZeroDivisionError):
        list(side_by_side(lambda job: 1 / (job - bad), range(10), CPU))
    assert torch.get_num_threads() == threads
