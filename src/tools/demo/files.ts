/** The example shop's two files, as a merchant would write them. */

export const PRODUCTS_CSV = `sku,title,price,cost,floor,stock,tags,description
V15,Cordless vacuum,649.00,410.00,540.00,25,floorcare,Sixty minutes of suction on one charge.
FILTER,Washable filter,24.99,8.50,,400,floorcare,Fits the cordless vacuum.
KETTLE,Gooseneck kettle,89.00,47.00,,60,kitchen,Holds its temperature to the degree.
HELMET,Safety helmet,26.00,14.00,,900,safety,Vented shell with a ratchet strap.
`;

export function configText(url: string): string {
  return `store:
  name: Example Appliances
  url: ${url}
  currency: USD
  market: US-NY
  lead_time: 3d
catalog: products.csv
policy:
  max_discount: 15%
  min_margin: 20%
  summary: Signed agents may ask for a better price.
  review: { min_total: "1000", max_discount: 25% }
  rules:
    - name: trade volume
      when: { min_quantity: 50, tags: [safety] }
      opening_discount: 5%
      max_discount: 22%
identity:
  allow_private_hosts: true # the demo's agents keep their keys on this machine
  reputation: { newcomer: 0.5 }
chat:
  enabled: true
checkout:
  - platform: code
    url: ${url}/cart?code={code}
`;
}
