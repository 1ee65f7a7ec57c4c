CREATE TABLE `long_lived` (
	`negotiation_id` text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE `stock_sales` (
	`sku` text PRIMARY KEY NOT NULL,
	`figure` integer NOT NULL,
	`sold` integer NOT NULL,
	`counted` integer NOT NULL,
	`sold_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `stock_claims` (
	`negotiation_id` text NOT NULL,
	`sku` text NOT NULL,
	`held` integer NOT NULL,
	`level` integer NOT NULL,
	PRIMARY KEY(`negotiation_id`, `sku`)
);
--> statement-breakpoint
CREATE INDEX `stock_claims_held` ON `stock_claims` (`sku`) WHERE held > 0;
