"""Generate assistant/language/en/data/out_of_scope/centroids.npz: the cluster centroids of out-of-scope requests.

python -m benchmarks.make_centres
"""

from collections import defaultdict

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward

from assistant.embeddings.arrays import FloatArray, save_arrays
from assistant.embeddings.encoder import Encoder
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.models.out_of_scope import CENTROIDS_PATH, CENTROIDS_VERSION, OUT_OF_SCOPE
from assistant.paths import get_models_directory
from assistant.text.tokens import get_token_texts
from assistant_models import ModelStore
from benchmarks.scope import load_unsupported_rows

ROWS_PER_CENTROID = {"clinc150": 20, "hwu64": 10, "banking77": 130}  # Lower for more varied intents.
ROWS_PER_OUT_OF_SCOPE_CENTROID = 2  # CLINC150's out-of-scope rows are heterogeneous.


def compute_centroids(points: FloatArray, rows_per_centroid: int) -> list[FloatArray]:
    clusters = fcluster(ward(points), max(1, len(points) // rows_per_centroid), "maxclust")
    return [points[clusters == cluster].mean(axis=0) for cluster in np.unique(clusters)]


def quantize_to_int8(vectors: FloatArray) -> np.ndarray:
    """Quantize each vector to int8. The scale is discarded, because only the direction is used."""
    return np.round(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)


def write_centroids(encoder: Encoder) -> None:
    centroids = []
    for dataset_name, rows_per_centroid in ROWS_PER_CENTROID.items():
        requests_by_intent = defaultdict(list)
        for row in load_unsupported_rows(dataset_name, "train"):
            requests_by_intent[row.intent].append(get_token_texts(tokenize(row.text)))
        for intent, requests in requests_by_intent.items():
            points = np.stack(
                [
                    np.concatenate([encoded.semantic_vector, encoded.syntactic_vector])
                    for encoded in encoder.encode_sentences(requests)
                ]
            )
            centroids += compute_centroids(
                points, ROWS_PER_OUT_OF_SCOPE_CENTROID if intent == OUT_OF_SCOPE else rows_per_centroid
            )
    vectors, forms = (quantize_to_int8(half) for half in np.hsplit(np.stack(centroids), 2))
    save_arrays(CENTROIDS_PATH, CENTROIDS_VERSION, {"encoder": encoder.fingerprint, "vectors": vectors, "forms": forms})
    CENTROIDS_PATH.chmod(0o644)
    print(f"{len(centroids)} centres in {CENTROIDS_PATH}")


if __name__ == "__main__":
    write_centroids(Encoder(ModelStore(get_models_directory()).fetch_model("encoder", "auto")))
