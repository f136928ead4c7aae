"""What the learners share: model files, output, metrics, folds, reports and command options.

Import from the modules. `commands` and `terminal` load nothing heavy, so that `--help` is quick.
"""
