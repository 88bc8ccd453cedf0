title: ETH-80 object classes, with five objects a class as the gallery
dataset: eth80
sets: object
draw: {gallery: 5}
repeats: 20
splits:
  test: {expect: {gallery: 3280, probes: 3280}}
published:
  - source: Chen, Ren, Wu and Kittler 2020, on their own draws and image sizes
    rank1: {cdl: {test: 93.95}, SPDNet: {test: 95.50}, Gaussian covariances: {test: 98.55}}
