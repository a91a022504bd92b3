import json
import os
import subprocess

from lmeval_mvlm.backends.lm import HuggingFaceLM
from tests.backends.hf.tiny import save_tiny
from tests.backends.processes import SCRIPTS, free_port
from tests.backends.standin import by_length, image_of, proving, standin
from tests.support import evaluate, mvlm

ENVIRONMENT = {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo"}


def one_process_a_machine(*command):
    """Two processes with no launcher that would stop the survivor."""
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "WORLD_SIZE": "2", "LOCAL_RANK": "0"}
    processes = [
        subprocess.Popen(
            command, env=os.environ | ENVIRONMENT | shared | {"RANK": rank}, stderr=subprocess.PIPE, text=True
        )
        for rank in "01"
    ]
    try:
        return [(process.communicate(timeout=180)[1], process.returncode) for process in processes]
    finally:
        for process in processes:
            process.kill()


def test_two_processes_give_one_processs_scores_and_encode_each_image_once(tmp_path):
    tiny, out = save_tiny("idefics3", tmp_path / "tiny"), tmp_path / "run"
    launch = [SCRIPTS / "accelerate", "launch", "--multi_gpu", "--num_processes=2", "--num_machines=1"]
    launch += ["--main_process_ip=127.0.0.1", f"--main_process_port={free_port()}"]
    run = [SCRIPTS / "mvlm", "run", tiny, "--tasks=pope,mmbench_de", "--data=sample", "--max-new-tokens=4"]
    subprocess.run([*launch, *run, "--out", out], env=os.environ | ENVIRONMENT, check=True, timeout=300)

    alone = evaluate(HuggingFaceLM(tiny), ["pope", "mmbench_de"], gen_kwargs={"max_gen_toks": 4})
    (file,) = out.glob("*/results_*.json")
    results = json.loads(file.read_text())
    assert json.dumps(results["results"], sort_keys=True) == json.dumps(alone["results"], sort_keys=True)
    for task, samples in alone["samples"].items():
        (log,) = file.parent.glob(f"samples_{task}_*")
        with log.open() as lines:
            assert [json.loads(line)["resps"] for line in lines] == [sample["resps"] for sample in samples]
    images = {sample["doc"]["image"] for samples in alone["samples"].values() for sample in samples}
    assert [process["images_encoded"] for process in results["config"]["mvlm"]["processes"]] == [
        len(images) / 2
    ] * 2

    resumed = evaluate(HuggingFaceLM(tiny, store=out / "replies"), "pope", gen_kwargs={"max_gen_toks": 4})
    assert resumed["config"]["mvlm"]["asked"] == 0


def test_a_failing_process_stops_the_other(tmp_path):
    with standin(
        lambda body: (500, {}) if image_of(body) == image_of(server.bodies[0]) else by_length(body)
    ) as server:
        run = [SCRIPTS / "mvlm", "run", "m", "--tasks=pope_en", "--data=sample", "--base-url", server.url]
        outcomes = one_process_a_machine(*run, "--out", tmp_path)
    assert [code for _, code in outcomes] == [1, 1]
    assert sorted("Another process of this run has stopped" in said for said, _ in outcomes) == [False, True]
    assert not list(tmp_path.glob("*/results_*"))


def test_lm_eval_writes_one_result_for_two_machines_even_with_one_row(tmp_path):
    with standin() as server:
        model = ["--model", "mvlm-api", "--model_args", f"model=m,base_url={server.url}"]
        task = ["--tasks", "pope_en", "--limit", "1", "--metadata", '{"data": "sample"}']
        outcomes = one_process_a_machine(SCRIPTS / "lm_eval", *model, *task, "--output_path", tmp_path)
    assert [code for _, code in outcomes] == [0, 0], outcomes
    assert len(server.bodies) == len(list(tmp_path.glob("m/results_*"))) == 1


def test_two_processes_reuse_a_finished_run_that_the_server_proves(tmp_path):
    with standin(proving(by_length)) as server:
        run = ["run", "m", "--tasks=pope_en", "--data=sample", "--base-url", server.url, "--out", tmp_path]
        assert mvlm(*run, "--limit=6")[0] == 0
        outcomes = one_process_a_machine(SCRIPTS / "mvlm", *run)
    assert [code for _, code in outcomes] == [0, 0], outcomes
    assert "18 replies: 6 reused" in outcomes[0][0]
