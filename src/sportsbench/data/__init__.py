"""Discovery, cleaning, splitting and decoding of image and video data sets."""
