"""`python -m roadmark.pipelines.exporter_main` is `roadmark export` under the Object Detection API's name."""

import sys

if __name__ == "__main__":
    from roadmark.cli.main import main

    main(["export", *sys.argv[1:]])
