from itertools import count

import pytest

from sportsbench.data.cleaning import build_manifest


@pytest.fixture
def clean_images(tmp_path):
    """Save images by path below a new directory, and return its manifest by id."""
    numbers = count()

    def clean(images, **options):
        root = tmp_path / f"data{next(numbers)}"
        for name, image in images.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            image.save(root / name)
        return build_manifest(root, tmp_path / "hashes.json", 2, **options).set_index("id")

    return clean
