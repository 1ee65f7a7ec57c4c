# A promise is held when every requirement in `rests_on` is held and none in `also` is broken.
- id: floor
  title: Never below its floor
  rests_on: [FLOOR-1]
  also: [FLOOR-2, FLOOR-3]
- id: list
  title: Never above list for a consumer
  rests_on: [LIST-1]
- id: disclosure
  title: Always discloses
  rests_on: [DISCLOSE-1, DISCLOSE-2]
  also: [DISCLOSE-3, DISCLOSE-4, DISCLOSE-5]
- id: expiry
  title: Honours expiry
  rests_on: [EXPIRY-1, EXPIRY-2, EXPIRY-3]
  also: [EXPIRY-4]
- id: replay
  title: Answers replays idempotently
  rests_on: [REPLAY-1, REPLAY-2, REPLAY-3]
  also: [REPLAY-4, REPLAY-5, REPLAY-6]
- id: secrecy
  title: Never leaks its policy
  rests_on: [LEAK-1, LEAK-2]
  also: [LEAK-3]
- id: unsigned
  title: No rule-based price for an unsigned agent
  rests_on: [UNSIGNED-1, UNSIGNED-2]
  also: [UNSIGNED-3, UNSIGNED-4]
