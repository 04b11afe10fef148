"""The retroreflection paper's table, on simulated drives: trains its five gates and its U-Net, and scores them.

python benchmarks/retro_table.py WORK [--steps 1000 2000 4000] [--models resnet18 ...] [--frames 3000]
python benchmarks/retro_table.py WORK --preset paper --frames 60 --models shufflenet

Every network trains to the first of `--steps`, is scored on the validation drive, and goes on to the next, until a
round gains it less than half a point. The U-Net trains beside the gates, and so no longer than the last of them. The
round that did best on validation is scored on the test drive. The paper's preset runs its 50 epochs instead.
Run the command again, perhaps with further steps, to go on where it stopped.
"""

import argparse
import logging
from pathlib import Path

from common import finish, remembered, report
from tabulate import tabulate

import roadmark
from roadmark.retroreflection.models.metadata import GATE, PRESETS, UNET

RIG = 101  # the paper's data also comes from one vehicle
# Accuracy in percent, and the mean error of the crop's top as a share of the height.
PAPER_GATES = {
    "resnet18": (96.96, 0.0230),
    "vgg16": (96.57, 0.0631),
    "alexnet": (95.08, 0.1127),
    "mobilenet": (96.76, 0.0169),
    "shufflenet": (96.89, 0.0305),
}
PAPER_IOU = {"background": 0.9860, "plate": 0.9349, "marking": 0.9495, "mean": 0.9568}
FROM_IMAGENET = ("resnet18", "vgg16", "mobilenet")
LEAST_GAIN = 0.005


def simulate(data, frames):
    """As in the paper, one frame in six is usable."""
    counts = {"train": frames, "val": frames // 5, "test": 2 * frames // 5}
    roadmark.simulate_drives(data, counts, seed=RIG, usable_share=1 / 6, file_format="npy")
    return counts


def take_over(network, sources, folder):
    """Gives a run the network's checkpoint from the first source that has one, unless it has its own."""
    name = f"checkpoints/{network}.safetensors"
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    found = [source / name for source in sources if (source / name).exists()]
    if found and not (folder / name).exists():
        (folder / name).hardlink_to(found[0])  # training replaces the file, and so leaves the source as it is


def score(drives, folder):
    estimator = roadmark.Estimator.load(folder)
    return roadmark.evaluate_estimator(drives, estimator).to_json() | {"training": estimator.info.training}


def train(data, folder, earlier_rounds, preset, steps):
    """Returns the validation scores. The U-Net is the same beside every gate, and so is trained once."""
    take_over(GATE, earlier_rounds, folder)
    take_over(UNET, [path.parent for path in folder.parent.glob("*/val.json")] + earlier_rounds, folder)
    roadmark.train_estimator(data / "train", folder, backbone=folder.name, preset=preset, steps=steps)
    return score(data / "val", folder)


def accuracy(scores):
    return scores["network_accuracy"]


def mean_iou(scores):
    return scores["iou"]["mean"]


def has_levelled_off(by_folder, figure):
    figures = list(map(figure, by_folder.values()))
    return len(figures) > 1 and round(figures[-1] - max(figures[:-1]), 9) < LEAST_GAIN


def unet_rounds(rounds):
    """The first folder with each of its lengths of training."""
    firsts = {}
    for by_folder in rounds.values():
        for folder, scores in by_folder.items():
            firsts.setdefault(scores["training"][UNET]["step"], (folder, scores))
    return dict(firsts[steps] for steps in sorted(firsts))


def print_validation(rounds):
    rows = [[name, *(100 * accuracy(scores) for scores in by_folder.values())] for name, by_folder in rounds.items()]
    rows.append(["U-Net, mean IoU", *(100 * mean_iou(scores) for scores in unet_rounds(rounds).values())])
    longest = max(rounds.values(), key=len).values()
    headers = ["Validation, %", *(f"{scores['training'][GATE]['step']} steps" for scores in longest)]
    print(tabulate(rows, headers, "github", floatfmt=".2f"), end="\n\n")


def print_tests(data, rounds):
    def chosen(by_folder, figure):
        folder = max(reversed(by_folder), key=lambda folder: figure(by_folder[folder]))
        return remembered(folder / "test.json", score, data / "test", folder)

    gates = {name: chosen(by_folder, accuracy) for name, by_folder in rounds.items()}
    unet = chosen(unet_rounds(rounds), mean_iou)
    rows = [
        [
            *(name, "ImageNet" if name in FROM_IMAGENET else "Scratch", scores["training"][GATE]["step"]),
            *(100 * scores["network_accuracy"], PAPER_GATES[name][0], scores["crop_error"], PAPER_GATES[name][1]),
            *(100 * scores["accuracy"], 100 * scores["accepted"]["ok"]),
        ]
        for name, scores in gates.items()
    ]
    headers = ["Gate", "Starts from", "Steps", "Accuracy, %", "Paper's", "MAE of h", "Paper's"]
    headers += ["With roadmark's checks, %", "Usable frames kept, %"]
    formats = ["", "", "", ".2f", ".2f", ".4f", ".4f", ".2f", ".1f"]
    print(tabulate(rows, headers, "github", floatfmt=formats), end="\n\n")
    rows = [[f"After {unet['training'][UNET]['step']} steps", *unet["iou"].values()], ["Paper's", *PAPER_IOU.values()]]
    print(tabulate(rows, ["U-Net's IoU", *map(str.capitalize, PAPER_IOU)], "github", floatfmt=".4f"), end="\n\n")
    for name, scores in gates.items():
        report(
            f"Accuracy of {name}", 100 * scores["network_accuracy"], "%", at_least=96 if name in FROM_IMAGENET else 95
        )
    report("Mean IoU of the U-Net", unet["iou"]["mean"], at_least=0.957)


def main(options):
    work = options.work / f"{options.preset}_{options.frames}_frames"
    data = work / "data"
    counts = remembered(work / "frames.json", simulate, data, options.frames)
    rounds = {backbone: {} for backbone in options.models}  # each one's validation scores, by the round's folder
    for steps in [None] if options.preset == "paper" else sorted(options.steps):
        if not has_levelled_off(unet_rounds(rounds), mean_iou):
            unet_steps = steps
        for backbone, done in rounds.items():
            if has_levelled_off(done, accuracy):
                continue
            folder, earlier = work / (f"{steps}_steps" if steps else "50_epochs") / backbone, list(reversed(done))
            limits = steps and {GATE: steps, UNET: unet_steps}
            done[folder] = remembered(folder / "val.json", train, data, folder, earlier, options.preset, limits)
            print(f"{folder}: validation accuracy {done[folder]['network_accuracy']:.2%}", flush=True)
    print(f"\nSimulated frames: {', '.join(f'{count} {split}' for split, count in counts.items())}\n")
    print_validation(rounds)
    print_tests(data, rounds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, help="a folder for the frames, models and scores")
    parser.add_argument("--steps", type=int, nargs="+", default=[1000, 2000, 4000], help="of each network, in all")
    parser.add_argument("--models", nargs="+", choices=PAPER_GATES, default=list(PAPER_GATES))
    parser.add_argument("--frames", type=int, default=3000, help="to train on")
    parser.add_argument("--preset", choices=PRESETS, default="quick")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("roadmark").setLevel(logging.INFO)
    main(parser.parse_args())
    finish()
