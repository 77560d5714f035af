"""The training code that the bundled models' recipes share."""
