title: Vegetables in a shop, with ten photos of each kind as the gallery
dataset: objects_vegetables
note: A small part of its source. These pictures had a say in the settings of network-plus and image-plus.
gallery: {split: train}
probes: {split: test}
expect: {gallery: 220, probes: 176}
