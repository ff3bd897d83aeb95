"""Relate samples by their pixels: cheap searches propose pairs, and each pair is verified."""

import numpy as np
import pandas as pd

from sportsbench.data.images import THUMBNAIL_SIZE
from sportsbench.data.related import thumbnails
from sportsbench.data.related.components import join_equal_keys, join_pairs, select_separate_pairs
from sportsbench.data.related.keypoints import DESCRIPTOR_BYTES
from sportsbench.data.related.verification import BY_KEYPOINTS, PairVerifier
from sportsbench.data.related.voting import KeypointVoting
from sportsbench.data.signature_extraction import Signature
from sportsbench.data.signatures import SignatureCache
from sportsbench.utils.arrays import split_chunks

ROUND_COUNT = 3


class ContentIndex:
    """The parts of all signatures that the searches need in memory.

    Attributes:
        hashes: The `sha256` of each sample, in the order of addition.
    """

    def __init__(self) -> None:
        self.hashes: list[str] = []
        self._thumbnails: list[bytes] = []
        self._spectra: list[np.ndarray] = []
        self._descriptors: list[bytes] = []

    def add_signature(self, sha256: str, signature: Signature) -> None:
        """Add one sample."""
        self.hashes.append(sha256)
        self._thumbnails.append(signature.thumbnails.tobytes())
        self._spectra.append(signature.spectra.copy())
        self._descriptors.append(signature.descriptors.tobytes())

    def find_clusters(
        self, cache: SignatureCache, sources: dict[str, str], has_clips: bool, threads: int
    ) -> pd.DataFrame:
        """Find the clusters of related samples. This empties the index.

        Args:
            cache: Holds the signatures, and the verdicts on pairs.
            sources: A name for each hash. Samples with the same name are not compared.
            has_clips: Whether the samples are clips rather than images.
            threads: The number of pairs to verify in parallel.

        Returns:
            For each hash its `cluster`, and its `strict_cluster`, which disregards the weakest
            evidence: the outline of an image, or single frames of a clip.
        """
        order = np.argsort(self.hashes)  # so that neither paths nor the cache decide a result
        hashes = [self.hashes[index] for index in order]
        source_ids = np.unique([sources[sha256] for sha256 in hashes], return_inverse=True)[1]
        frames, owners = _concatenate_rows(
            self._thumbnails, order, (THUMBNAIL_SIZE, THUMBNAIL_SIZE, 3)
        )
        spectra = np.concatenate([self._spectra[index] for index in order])
        near_identical, oriented = _match_thumbnails(frames, spectra, owners, source_ids)
        del frames
        descriptors, owners = _concatenate_rows(self._descriptors, order, (DESCRIPTOR_BYTES,))
        voting = KeypointVoting(descriptors, owners, threads)
        verifier = PairVerifier(hashes, cache, threads)

        strict = np.arange(len(hashes)) if has_clips else near_identical
        # Keypoints vote for their nearest copy, so the parts of a family meet only in later rounds.
        for _ in range(ROUND_COUNT):
            pairs = voting.propose_pairs(_join_labelings(strict, source_ids))
            strict = verifier.join_related(strict, np.insert(pairs, 2, BY_KEYPOINTS, axis=1))
        cluster = strict
        for _ in range(ROUND_COUNT):
            cluster = verifier.join_related(cluster, oriented)
        if has_clips:
            strict, cluster = cluster, _join_labelings(cluster, near_identical)
        return pd.DataFrame({"cluster": cluster, "strict_cluster": strict}, hashes)


def _join_labelings(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return join_equal_keys(pd.DataFrame({"first": first, "second": second})).to_numpy()


def _concatenate_rows(
    buffers: list[bytes], order: np.ndarray, row_shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Move `buffers` into one uint8 array, in `order`, and return it with each row's owner."""
    row_counts = np.array(list(map(len, buffers)))[order] // np.prod(row_shape)
    rows = np.frombuffer(b"".join(buffers[index] for index in order), np.uint8)
    buffers.clear()
    return rows.reshape(-1, *row_shape), np.arange(len(order), dtype=np.int32).repeat(row_counts)


def _match_thumbnails(
    frames: np.ndarray, spectra: np.ndarray, owners: np.ndarray, sources: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Join the samples that have a near-identical frame.

    Returns:
        Each sample's component, and all similar pairs, each with its orientation.
    """
    pairs, orientations = thumbnails.propose_pairs(spectra, sources[owners])
    candidates = np.column_stack([owners[pairs], orientations, pairs])
    components = np.arange(len(sources))
    for chunk in split_chunks(candidates, thumbnails.CHUNK_SIZE):
        chunk = select_separate_pairs(components, chunk)
        first, second = frames[chunk[:, 3:].T]
        is_copy = thumbnails.are_near_identical(first, second, chunk[:, 2])
        components = join_pairs(components, chunk[is_copy, :2])
    return components, pd.DataFrame(candidates[:, :3]).drop_duplicates().to_numpy()
