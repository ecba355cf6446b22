from attachment_runtime.core.steps import Job, finish, finished


def work(name, log):
    log.append(f"{name} starts")
    yield
    yield lambda: log.append(f"{name} blocks")
    log.append(f"{name} ends")
    return name


def test_finishing_blocks_where_the_work_has_to_wait():
    assert finish(work("a", log := [])) == "a"
    assert log == ["a starts", "a blocks", "a ends"]


def test_a_job_advances_to_each_wait_and_keeps_its_result():
    job = Job(work("a", log := []))
    assert job.advance() and not job.done and log == ["a starts"]
    assert (job.advance(), job.advance(), job.done, job.result) == (None, None, True, "a")


def test_jobs_go_on_while_another_waits():
    log = []
    jobs = [Job(work(name, log)) for name in "ab"]
    assert sum(map(bool, finished(jobs))) == 1
    assert log == ["a starts", "b starts", "a ends", "b ends"]
