title: FERET, with its training list
note: Training leaves out the images that are probes of the same split, which FERET's list includes.
dataset: feret
train: {where: {split: train}, shares_people: yes}
gallery: {split: gallery}
splits:
  fb: {probes: {split: fb}, expect: {gallery: 1196, probes: 1195, train: 466}}
  fc: {probes: {split: fc}, expect: {gallery: 1196, probes: 194, train: 736}}
  dup1: {probes: {split: dup1}, expect: {gallery: 1196, probes: 722, train: 552}}
  dup2: {probes: {split: dup2}, expect: {gallery: 1196, probes: 234, train: 736}}
published:
  - source: other authors, as quoted in Lui 2010, table 5.1
    rank1:
      ebgm: {fb: 95.0, fc: 82.0, dup1: 59.0, dup2: 52.0}
      epfda-lbp: {fb: 99.6, fc: 99.0, dup1: 92.0, dup2: 88.9}
      gabor-lbp-kdcv: {fb: 98.0, fc: 98.0, dup1: 90.0, dup2: 85.0}
