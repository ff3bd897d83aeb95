"""`sportsbench predict` on a folder, beside a plain timm loop in fp32. Start-up counts for both."""

import argparse
import json
from pathlib import Path

from harness import timed

PLAIN = """
import json, pathlib, sys, timm, torch
from PIL import Image
from safetensors.torch import load_file
from torchvision import transforms as T
run, folder = map(pathlib.Path, sys.argv[1:])
record = json.loads((run / "run.json").read_text())
size, classes = record["settings"]["image_size"], record["classes"]
fixed = {"img_size": size} if record["architecture"].startswith("vit") else {}
model = timm.create_model(record["architecture"], num_classes=len(classes), **fixed).eval()
model.load_state_dict(load_file(run / "model.safetensors"))
side = int(size / record["settings"]["crop_fraction"])
resize = T.Resize(side, T.InterpolationMode(record["settings"]["interpolation"]))
prepare = T.Compose([resize, T.CenterCrop(size), T.ToTensor()])
normalise = T.Normalize(**record["normalisation"])
paths = sorted(path for path in folder.rglob("*") if path.is_file())
with torch.inference_mode():
    for at in range(0, len(paths), 32):
        batch = [normalise(prepare(Image.open(p).convert("RGB"))) for p in paths[at : at + 32]]
        for path, shares in zip(paths[at:], model(torch.stack(batch)).softmax(1)):
            print(path, classes[shares.argmax()], shares.max().item(), sep=",")
"""
LIBRARY = "import sys, sportsbench; sportsbench.predict(*sys.argv[1:])"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a run of a timm model")
    parser.add_argument("folders", type=Path, nargs="+", help="each holding only readable images")
    options = parser.parse_args()
    model = json.loads((options.run / "run.json").read_text())["architecture"]
    for folder in options.folders:
        ours = timed("-m", "sportsbench", "predict", options.run, folder)
        library = timed("-c", LIBRARY, options.run, folder)
        plain = timed("-c", PLAIN, options.run, folder)
        print(
            f"{model}, {len(ours.lines) - 1} images: ours {ours.seconds:.1f} s, "
            f"plain {plain.seconds:.1f} s, {plain.seconds / ours.seconds:.2f}x; "
            f"from Python {library.seconds:.1f} s, {plain.seconds / library.seconds:.2f}x"
        )
