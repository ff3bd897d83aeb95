"""The steps of the image and video decoders, which `images` and `videos` combine."""
