// The one reader of an amount that a person types into a field.

import { decimalsOf, formatMoney, type ParsedMoney, parseMoney } from "./money.js";
import { CellFault, endsInK, isSign, readNumeral, standsFor } from "./written-amounts.js";

/**
 * Pages show `$1,350.00`, and many phones' number pads have a comma and no point, so both are read.
 * What could mean two amounts is refused. Whoever calls this shows the person what was read.
 */
export function readTypedAmount(text: string, currency: string): ParsedMoney {
  const decimals = decimalsOf(currency);
  const example = formatMoney(1100 * 10 ** decimals, currency);
  const unreadable = { fault: `must be an amount such as ${example}` };
  const numeral = readNumeral(text.trim());
  if (numeral instanceof CellFault || numeral.rounded || endsInK(text)) return unreadable;

  const { whole, fraction, mark, ambiguous, affixes } = numeral;
  const foreign = affixes.find((sign) => !standsFor(sign, currency));
  if (foreign) return isSign(foreign) ? { fault: `must be in ${currency}` } : unreadable;
  if (/^0{0,2}$/.test(fraction)) return parseMoney(whole, currency);
  if (!ambiguous) return parseMoney(`${whole}.${fraction}`, currency);

  // One mark before three digits is read only as these pages would write it: 1,100 dollars, and
  // 1.100 dinars. A slip of the finger makes 11.000 out of 11.00.
  if (decimals < 3 && mark === ",") return parseMoney(whole + fraction, currency);
  if (decimals === 3 && mark === ".") return parseMoney(`${whole}.${fraction}`, currency);
  return { fault: `could mean thousands or decimals, so write it like ${example}` };
}
