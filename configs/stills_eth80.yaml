protocol:
  title: ETH-80 as single images, with two objects a class as the gallery
  dataset: stills_eth80
  splits:
    test:
      gallery: {split: gallery}
      probes: {split: probes}
      expect: {gallery: 656, probes: 875}
methods: [image-plus, grm-plus, correlation]
