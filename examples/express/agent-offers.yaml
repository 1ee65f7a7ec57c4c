store:
  name: Express Appliances
  url: http://127.0.0.1:3000
  currency: USD
catalog: products.csv
policy:
  max_discount: 15%
  min_margin: 20%
identity:
  allow_private_hosts: true # only for trying it out: buy.mjs keeps its key on this machine
