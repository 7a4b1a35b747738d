variable "name" {
  type = string
}

variable "vpc_id" {
  type = string
}

variable "ingress" {
  description = "What may come in, by the name of the rule."
  type = map(object({
    port     = number
    protocol = optional(string, "tcp")
    cidrs    = list(string)
  }))
}

resource "aws_security_group" "this" {
  # A group that is in use cannot be deleted, so its successor must exist first, under another name.
  name_prefix = "${var.name}-"
  vpc_id      = var.vpc_id

  dynamic "ingress" {
    for_each = var.ingress

    content {
      description = ingress.key
      from_port   = ingress.value.port
      to_port     = ingress.value.port
      protocol    = ingress.value.protocol
      cidr_blocks = ingress.value.cidrs
    }
  }

  lifecycle {
    create_before_destroy = true
  }
}

output "id" {
  value = aws_security_group.this.id
}
