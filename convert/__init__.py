"""Corpora, users' files and word vectors, read into plain records. Imports nothing from `modeling_sim`."""
