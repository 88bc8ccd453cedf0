title: Aerial scenes, with five of each kind as the gallery
dataset: objects_aerial
note: A small part of its source. These pictures had a say in the settings of network-plus and image-plus.
gallery: {split: train}
probes: {split: test}
expect: {gallery: 35, probes: 175}
