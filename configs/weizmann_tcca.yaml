title: Tensor CCA with and without boosting, on Weizmann
protocol: weizmann
methods:
  - gpm
  - tcca
  - tcca-unboosted: {method: tcca, classify: tensor-cca}
  - correlation
parameters:
  align: auto
  short: loop  # these movements repeat
