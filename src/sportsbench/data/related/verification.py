"""Decide which proposed pairs are related, with the verdicts cached and their number bounded."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from sportsbench.data.related.alignment import correlate_views, estimate_transform
from sportsbench.data.related.components import join_pairs, select_separate_pairs
from sportsbench.data.related.thumbnails import get_orientation_transform, have_same_colors
from sportsbench.data.signature_extraction import Signature
from sportsbench.data.signatures import SignatureCache
from sportsbench.utils.arrays import rank_occurrences, split_chunks
from sportsbench.utils.progress import track_progress

BY_KEYPOINTS = -1  # in place of an orientation
MIN_ALIGNED_CORRELATION = 0.55
MIN_ORIENTED_CORRELATION = 0.6  # higher, because no keypoints support the pair
MIN_RECOLORED_CORRELATION = 0.95  # simple images often agree in luma alone by chance
MIN_CLIP_CORRELATION = 0.75  # one player's strokes on one court reach 0.7
MAX_CANDIDATES_PER_COMPONENT = 4
BATCH_SIZE = 128


@dataclass(frozen=True)
class PairVerifier:
    """Verifies pairs of indices into `hashes`, whose signatures are in `cache`."""

    hashes: list[str]
    cache: SignatureCache
    threads: int

    def join_related(self, components: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """Return `components` after merging the related pairs among `candidates`.

        Args:
            components: Each sample's component so far.
            candidates: Rows of two samples and their orientation or `BY_KEYPOINTS`, best first.
        """
        candidates = select_separate_pairs(components, candidates)
        is_ranked = rank_occurrences(components[candidates[:, :2]]) < MAX_CANDIDATES_PER_COMPONENT
        batches = split_chunks(candidates[is_ranked.any(axis=1)], BATCH_SIZE)
        with ThreadPoolExecutor(self.threads) as pool:
            for batch in track_progress(batches, len(batches), "grouping", (0.8, 1)):
                batch = select_separate_pairs(components, batch)
                components = join_pairs(components, batch[self._verify_batch(batch, pool), :2])
        return components

    def _verify_batch(self, batch: np.ndarray, pool: ThreadPoolExecutor) -> np.ndarray:
        keys = [f"{self.hashes[i][:24]}:{self.hashes[j][:24]}:{how}" for i, j, how in batch]
        verdicts = {key: self.cache.read_value(key) for key in keys}
        futures = {}
        for key, (*pair, orientation) in zip(keys, batch.tolist(), strict=True):
            if not verdicts[key]:
                first, second = (self.cache.read_signature(self.hashes[index]) for index in pair)
                futures[key] = pool.submit(_is_related, first, second, orientation)
        for key, future in futures.items():
            verdicts[key] = verdict = b"1" if future.result() else b"0"
            self.cache.write_value(key, verdict)
        return np.array([verdicts[key] == b"1" for key in keys], bool)


def _is_related(first: Signature, second: Signature, orientation: int) -> bool:
    if orientation == BY_KEYPOINTS:
        transform = estimate_transform(first, second)
        threshold = MIN_ALIGNED_CORRELATION
    else:
        transform = get_orientation_transform(orientation)
        is_recolored = not have_same_colors(first.thumbnails, second.thumbnails, orientation)
        threshold = MIN_RECOLORED_CORRELATION if is_recolored else MIN_ORIENTED_CORRELATION
    if len(first.views) > 1:
        threshold = MIN_CLIP_CORRELATION
    return (
        transform is not None and correlate_views(first.views, second.views, transform) >= threshold
    )
