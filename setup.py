"""Builds `roadmark`. Five top-level folders install as its subpackages."""

from pathlib import Path

from setuptools import find_packages, setup

MAPPED_FOLDERS = ["ipt", "tfrecord_tools", "pipelines", "retroreflection", "eval"]
# tf-models-official does not install on native Windows, where detection and scoring still work.
NOT_WINDOWS = '; platform_system != "Windows"'

packages = set(find_packages(include=["roadmark", "roadmark.*"]))
for folder in MAPPED_FOLDERS:
    packages |= {f"roadmark.{name}" for name in find_packages(include=[folder, f"{folder}.*"])}

setup(
    name="roadmark",
    version="0.1.0",
    description="Road-marking detection in dashcam images and video, and retroreflection from a luminance camera",
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.11",
    packages=sorted(packages),
    package_dir={f"roadmark.{folder}": folder for folder in MAPPED_FOLDERS},
    package_data={
        "": ["py.typed", "*.proto", "*.pyi"],
        "roadmark.pipelines": ["configs/*.config", "bundled/*.*", "bundled/checkpoint/*"],
        "roadmark.retroreflection": ["pretrained/*.*"],
        "roadmark.reports": ["templates/*"],
    },
    install_requires=[
        *(line for line in Path("requirements-slim.txt").read_text().splitlines() if "#" not in line),
        "google-crc32c>=1.7",
        "huggingface_hub>=0.30",
        "numpy<2.5",  # TensorFlow 2.20 cannot be imported beside 2.6, and 2.5 is untested
        "protobuf>=5.28.1",
        "pyarrow>=16",
        "pycocotools>=2.0.8",
        "safetensors>=0.4",
        "scipy>=1.15",
        "tensorboard~=2.20.0" + NOT_WINDOWS,
        "tensorflow~=2.20.0" + NOT_WINDOWS,
        "tf_keras~=2.20.0" + NOT_WINDOWS,
        "tf-models-official~=2.20.0" + NOT_WINDOWS,
    ],
    extras_require={"dev": ["hypothesis", "import-linter>=2.18", "mypy", "pyogrio", "pytest", "ruff"]},
    entry_points={"console_scripts": ["roadmark = roadmark.cli.main:main"]},
)
