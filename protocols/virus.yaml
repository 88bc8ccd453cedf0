title: Virus textures, with three sets a class as the gallery
dataset: virus
sets: set
clusters: []  # its classes are not people
draw: {gallery: 3}
repeats: 20
splits:
  test: {expect: {gallery: 1500, probes: 1500}}
published:
  - source: Chen, Ren, Wu and Kittler 2020, on their own draws and image sizes
    rank1: {cdl: {test: 46.40}, SPDNet: {test: 59.70}, Gaussian covariances: {test: 82.17}}
