title: Traffic signs at 35x35, with five of each kind as the gallery
dataset: objects_signs
note: A small part of its source. These pictures had a say in the settings of network-plus and image-plus.
gallery: {split: train}
probes: {split: test}
expect: {gallery: 100, probes: 200}
