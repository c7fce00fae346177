import json
import re

import numpy as np
import pytest

import armscout as api
from tests.helpers import ROOT, contents

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
EXAMPLES = {
    page.name: blocks
    for page in PAGES
    if (blocks := re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))
}


@pytest.mark.parametrize("page", sorted(EXAMPLES.keys() - {"work.md"}))  # which tests/ros/ runs
@pytest.mark.slow
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(EXAMPLES[page]), names)
    assert set(names) > {"__builtins__"}


@pytest.mark.release
def test_it_trains_and_scores_as_the_commands_do(armscout, tmp_path):
    policy = api.train(episodes=2, seed=2, locked=[2, 4, 5, 6], out=tmp_path / "api")
    armscout("train", "--episodes", 2, "--seed", 2, "--locked", "2,4,5,6", "--out", "cli")
    assert contents(tmp_path / "api") == contents(tmp_path / "cli")
    scored = json.loads(armscout("eval", "cli", "--episodes", 4, "--json")[1])
    assert vars(api.evaluate(policy, episodes=4)).items() <= scored.items()


@pytest.mark.parametrize("name", ["emuq", "fetch-push"])
@pytest.mark.slow
def test_a_loaded_policy_reaches_goals_in_a_users_own_loop(name, trained):
    policy = api.load(trained if name == "emuq" else name)
    env = policy.make_env()
    for seed in range(3):
        (seen, _), ended = env.reset(seed=seed), False
        api.evaluate(policy, episodes=1)  # which must not leave its goal behind
        while not ended:
            seen, _, terminated, truncated, info = env.step(policy.act(seen))
            ended = terminated or truncated
        assert info["is_success"]
    for wrong in (seen["observation"], seen | {"desired_goal": np.full(3, np.nan)}):
        with pytest.raises(api.InputError, match="one finite observation"):
            policy.act(wrong)


def test_a_misspelt_setting_names_the_nearest():
    with pytest.raises(api.InputError, match=r"argument epsiodes: .* Did you mean 'episodes'"):
        api.train(epsiodes=3)
