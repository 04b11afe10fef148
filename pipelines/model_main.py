"""`python -m roadmark.pipelines.model_main` is `roadmark train` under the Object Detection API's name."""

import sys

if __name__ == "__main__":
    from roadmark.cli.main import main

    main(["train", *sys.argv[1:]])
