terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.0"
    }
  }
}

provider "aws" {
  region = var.region
}

variable "region" {
  type    = string
  default = "us-east-1"
}

variable "name" {
  type    = string
  default = "example"
}

variable "admin_cidrs" {
  description = "The networks that may reach the servers over SSH."
  type        = list(string)
  default     = ["192.0.2.0/24"]
}

module "network" {
  source = "./modules/vpc"

  name  = var.name
  cidr  = "10.0.0.0/16"
  zones = ["${var.region}a", "${var.region}b"]
}

module "firewall" {
  source = "./modules/security-group"

  name   = "${var.name}-web"
  vpc_id = module.network.vpc_id
  ingress = {
    https = { port = 443, cidrs = ["0.0.0.0/0"] }
    ssh   = { port = 22, cidrs = var.admin_cidrs }
  }
}

output "vpc_id" {
  value = module.network.vpc_id
}

output "subnet_ids" {
  value = module.network.subnet_ids
}

output "security_group_id" {
  value = module.firewall.id
}
