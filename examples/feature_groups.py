"""Compares groups of features across four classifiers, by cross-validated macro-F1.

python examples/feature_groups.py FILE.csv    # with the columns text and label
"""

import csv
import sys

from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from valent.sklearn import select_groups, vectorizer_of

CLASSIFIERS = {
    "SVM": LinearSVC(),
    "naive Bayes": MultinomialNB(alpha=0.2),
    "forest": RandomForestClassifier(50, random_state=0),
    "k-NN": KNeighborsClassifier(15),
}
COMBINATIONS = (
    ["adjectives"],
    ["adverbs"],
    ["adjectives", "adverbs"],
    ["lexicon"],
    ["words"],
    ["words", "negation", "lexicon", "adjectives", "adverbs"],
)

with open(sys.argv[1], newline="", encoding="utf-8") as file:
    texts, labels = zip(*((row["text"], row["label"]) for row in csv.DictReader(file)), strict=True)

print(*(f"{name:>12}" for name in CLASSIFIERS))
for groups in COMBINATIONS:
    pipelines = (make_pipeline(vectorizer_of(groups), each) for each in CLASSIFIERS.values())
    scores = (cross_val_score(each, texts, labels, cv=3, scoring="f1_macro") for each in pipelines)
    print(*(f"{100 * each.mean():12.1f}" for each in scores), " ", " + ".join(groups))
print("Forward selection for the SVM:", *dict(select_groups(LinearSVC(), texts, labels)))
