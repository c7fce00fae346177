"""LeRobot datasets, laid out as its versions 2.1 and 3.0 are."""

import json

import duckdb
import numpy as np

FPS = 30


def write_dataset(folder, features, episodes, version="v3.0", robot_type="so101_follower"):
    """`features` gives each key's names and values (N, k), and `episodes` (N,) each frame's episode."""
    episodes = np.asarray(episodes)
    frames = np.arange(len(episodes)) - np.searchsorted(episodes, episodes)
    counts = {"frame_index": frames, "episode_index": episodes, "index": np.arange(len(episodes))}
    described = {
        key: {"dtype": "float32", "shape": [len(names)], "names": names}
        for key, (names, _) in features.items()
    }
    described |= {key: {"dtype": "int64", "shape": [1], "names": None} for key in counts}
    described["observation.images.top"] = {"dtype": "video", "shape": [480, 640, 3], "names": ["h", "w", "c"]}
    info = {"codebase_version": version, "robot_type": robot_type, "fps": FPS, "total_frames": len(episodes)}
    (folder / "meta").mkdir(parents=True)
    (folder / "data/chunk-000").mkdir(parents=True)
    (folder / "meta/info.json").write_text(json.dumps(info | {"features": described}, indent=4))

    columns, lists = dict(counts), []
    for number, (key, (names, values)) in enumerate(features.items()):
        own = {f"c{number}_{place}": np.float32(values[:, place]) for place in range(len(names))}
        columns |= own
        lists.append(f'[{", ".join(own)}] AS "{key}"')
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("frames", columns)
        whole = database.sql(f"SELECT {', '.join([*lists, *counts])} FROM frames")
        if version == "v3.0":
            whole.write_parquet(str(folder / "data/chunk-000/file-000.parquet"))
        else:
            for episode in np.unique(episodes):
                file = folder / f"data/chunk-000/episode_{episode:06d}.parquet"
                whole.filter(f"episode_index = {episode}").write_parquet(str(file))
    return folder
