# Needs no cloud, no download and no account: terraform_data is built in.

variable "release" {
  description = "Change this to see a replacement that creates before it destroys."
  type        = string
  default     = "v1"
}

variable "services" {
  description = "The port of each service, by its name."
  type        = map(number)
  default     = { api = 8080, web = 8443 }
}

resource "terraform_data" "network" {
  input = "10.0.0.0/16"
}

resource "terraform_data" "service" {
  for_each = var.services

  input = {
    address = cidrhost(terraform_data.network.output, 10 + index(keys(var.services), each.key))
    port    = each.value
  }
  triggers_replace = var.release

  lifecycle {
    create_before_destroy = true
  }
}

output "endpoints" {
  value = { for name, service in terraform_data.service : name => "${service.output.address}:${service.output.port}" }
}
