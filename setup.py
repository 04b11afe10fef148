"""Builds `roadmark`. Five top-level folders install as its subpackages."""

from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.sdist import sdist

MAPPED_FOLDERS = ["ipt", "tfrecord_tools", "pipelines", "retroreflection", "eval"]
# tf-models-official does not install on native Windows, where detection and scoring still work.
NOT_WINDOWS = '; platform_system != "Windows"'
SLIM = [name for line in Path("requirements-slim.txt").read_text().splitlines() if (name := line.split("#")[0].strip())]


class SourceWithLinks(sdist):
    """setuptools leaves out the links in `roadmark/`, without which the unpacked source cannot be imported."""

    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        super().make_release_tree(base_dir, files)
        for folder in MAPPED_FOLDERS:
            Path(base_dir, "roadmark", folder).symlink_to(f"../{folder}", target_is_directory=True)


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
    python_requires=">=3.11,<3.14",  # TensorFlow 2.20 has no wheel for 3.14
    packages=sorted(packages),
    package_dir={f"roadmark.{folder}": folder for folder in MAPPED_FOLDERS},
    package_data={
        "": ["py.typed", "*.proto", "*.pyi"],
        "roadmark.pipelines": ["configs/*.config", "bundled/*.*", "bundled/checkpoint/*"],
        "roadmark.retroreflection": ["pretrained/*.*"],
        "roadmark.reports": ["templates/*", "vendor/*"],
    },
    install_requires=[
        *SLIM,
        "huggingface_hub>=0.30",
        "onnxruntime>=1.20" + NOT_WINDOWS,
        "pyogrio>=0.10",
        "safetensors>=0.4",
        "scipy>=1.15",
        "tensorboard~=2.20.0" + NOT_WINDOWS,
        "tensorflow~=2.20.0" + NOT_WINDOWS,
        "tf2onnx>=1.17" + NOT_WINDOWS,
        "tf_keras~=2.20.0" + NOT_WINDOWS,
        "tf-models-official~=2.20.0" + NOT_WINDOWS,
    ],
    cmdclass={"sdist": SourceWithLinks},
    extras_require={
        "dev": [
            "build",
            "hypothesis",
            "import-linter>=2.18",
            "mypy",
            "pycocotools",
            "pytest",
            "pytest-xdist",
            "ruff",
            "types-PyYAML",
        ]
    },
    entry_points={"console_scripts": ["roadmark = roadmark.cli.main:main"]},
)
