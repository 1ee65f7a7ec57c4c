CREATE TABLE `long_lived` (
	`negotiation_id` text PRIMARY KEY NOT NULL
);
