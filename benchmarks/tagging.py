"""What 21 tags cost beside one: whole commands from files to model, with an empty feature cache."""

import tempfile
from dataclasses import replace
from pathlib import Path

from timing import data_folder, print_table, run_timed

from llmm_core import open_data
from llmm_core.data.writers.table import table_bytes


def seconds(table, scratch):
    times = []
    for _ in range(3):
        command = ["-m", "classifire", "train", table, "--out", scratch / "m.llmm", "--force"]
        times.append(run_timed(command, {"CLASSIFIRE_CACHE": tempfile.mkdtemp(dir=scratch)})[0])
    return min(times)


if __name__ == "__main__":
    every = data_folder() / "msrc" / "train.csv"
    data = open_data(every).train
    first = data.classes[:1]
    samples = tuple(replace(s, labels=tuple(set(s.labels) & set(first))) for s in data.samples)
    with tempfile.TemporaryDirectory() as folder:
        single = Path(folder, "one.csv")
        single.write_bytes(table_bytes(replace(data, samples=samples, classes=first)))
        one, many = seconds(single, Path(folder)), seconds(every, Path(folder))
    rows = [[f"{one:.1f}", f"{many:.1f}", f"{many / one:.2f}×"]]
    print_table(["One tag, s", f"{len(data.classes)} tags", "Ratio"], rows)
