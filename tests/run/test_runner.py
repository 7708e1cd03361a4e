import socket
import sys

import pandas as pd
import pytest
import threadpoolctl

import phenotax
from phenotax import InputError
from phenotax.model.threads import workers


def stop_after(fits):
    def progress(done, total):
        if done >= fits:
            raise KeyboardInterrupt

    return progress


def test_a_stopped_run_resumes_from_its_finished_fits(trained, planted, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        phenotax.train(*planted, "label", out=tmp_path, progress=stop_after(4), jobs=1)
    (damaged, *_) = sorted(tmp_path.glob(".phenotax-resume/*"))
    damaged.write_bytes(damaged.read_bytes()[:100])
    seen = []
    result = phenotax.train(*planted, "label", out=tmp_path, progress=lambda done, total: seen.append(done))
    assert seen == list(range(3, 12))
    pd.testing.assert_frame_equal(result.predictions, trained.predictions, check_exact=True)
    pd.testing.assert_frame_equal(result.importance, trained.importance, check_exact=True)
    assert not (tmp_path / ".phenotax-resume").exists()


@pytest.mark.parametrize("change", ["cell", "label", "seed", "setting"])
def test_fits_of_other_data_or_settings_are_not_reused(planted, tmp_path, change):
    frame, metadata = planted[0].copy(), planted[1].copy()
    with pytest.raises(KeyboardInterrupt):
        phenotax.train(frame, metadata, "label", out=tmp_path, report=False, progress=stop_after(2))
    frame.iloc[0, 0] += change == "cell"
    metadata = metadata.replace({"case": "control", "control": "case"}) if change == "label" else metadata
    options = {"seed": {"seed": 1}, "setting": {"min_prevalence": 0.1}}.get(change, {})
    seen = []
    phenotax.train(
        frame, metadata, "label", out=tmp_path, report=False, progress=lambda *n: seen.append(n), **options
    )
    assert seen[0] == (0, 11)


def test_a_cluster_gives_the_local_result_even_if_a_worker_is_killed(trained, planted):
    distributed, psutil = pytest.importorskip("distributed"), pytest.importorskip("psutil")
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(scheduler_port=0, **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        whole = phenotax.train(*planted, "label", scheduler=client)
        pd.testing.assert_frame_equal(whole.predictions, trained.predictions, check_exact=True)
        victim = psutil.Process(cluster.workers[0].pid)

        def kill_midway(done, total):
            if done == 3:
                victim.kill()

        result = phenotax.train(*planted, "label", scheduler=cluster.scheduler_address, progress=kill_midway)
        assert not victim.is_running()
    pd.testing.assert_frame_equal(result.predictions, trained.predictions, check_exact=True)
    pd.testing.assert_frame_equal(result.model.predict(planted[0]), trained.model.predict(planted[0]))


def test_an_unreachable_scheduler_gets_a_clear_error(planted, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("phenotax.run.cluster.CONNECT_SECONDS", 1)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            phenotax.train(*planted, "label", scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


def test_a_scheduler_with_no_workers_or_that_stops_gets_a_clear_error(planted, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("phenotax.run.cluster.WORKER_SECONDS", 0.2)
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=0, scheduler_port=0, **settings) as cluster:
        with pytest.raises(InputError, match="has no workers"):
            phenotax.train(*planted, "label", scheduler=cluster.scheduler_address)
        client = distributed.Client(cluster)
        with pytest.raises(InputError, match="scheduler was lost"):
            phenotax.train(*planted, "label", scheduler=client, progress=lambda *_: client.close())


def test_the_thread_limit_reaches_each_worker_and_ends_with_the_run():
    import sklearn.ensemble  # noqa: F401  It loads OpenMP, whose limit is set for each thread.

    def limits():
        return {library["num_threads"] for library in threadpoolctl.threadpool_info()}

    with threadpoolctl.threadpool_limits(2):
        with workers(2) as pool:
            assert [pool.submit(limits).result() for _ in range(4)] == [{1}] * 4
        assert limits() == {2}


def test_without_jax_only_the_networks_are_missing(planted, monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    with pytest.raises(InputError, match="Intel"):
        phenotax.train(*planted, "label", model="megad")
    assert phenotax.train(*planted, "label", report=False, folds=2).metrics["auc"] > 0.7
