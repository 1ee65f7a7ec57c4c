CREATE TABLE `long_lived` (
	`negotiation_id` text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE `policies` (
	`version` integer PRIMARY KEY NOT NULL,
	`policy` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `changes` (
	`subject` text PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`status` text NOT NULL,
	`fingerprint` text NOT NULL,
	`change` text NOT NULL,
	`settings` text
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
--> statement-breakpoint
ALTER TABLE `products` ADD `held` text;
--> statement-breakpoint
ALTER TABLE `products` ADD `proposed` text;
--> statement-breakpoint
CREATE INDEX `products_held` ON `products` (`sku`) WHERE held is not null;
