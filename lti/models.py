from datetime import timedelta

from django.db import models
from django.utils import timezone

from lti.addresses import is_under, origin, validate_address, validate_site, validate_sites

MOODLE_ENDPOINTS = {"auth_url": "/mod/lti/auth.php", "jwks_url": "/mod/lti/certs.php"}
_FOLLOWS = "Leave blank for Moodle: it follows from the platform ID."


class Platform(models.Model):
    """One registration of this tool on a site. The labels are those of Moodle's "Tool configuration details"."""

    issuer = models.CharField(
        "platform ID", max_length=255, validators=[validate_site], help_text="The site's address."
    )
    client_id = models.CharField("client ID", max_length=255)
    auth_url = models.CharField(
        "authentication request URL", max_length=500, blank=True, validators=[validate_address], help_text=_FOLLOWS
    )
    jwks_url = models.CharField(
        "public keyset URL", max_length=500, blank=True, validators=[validate_address], help_text=_FOLLOWS
    )
    school_url = models.CharField(
        "school's address",
        max_length=255,
        blank=True,
        validators=[validate_site],
        help_text="Leave blank for Moodle. For Canvas or Blackboard, the address at which your people open it.",
    )
    active = models.BooleanField(default=True, help_text="Switching this off refuses launches and ends open sessions.")
    created_at = models.DateTimeField("registered", default=timezone.now, editable=False)

    class Meta:
        verbose_name = "Moodle site"
        constraints = [models.UniqueConstraint(fields=["issuer", "client_id"], name="one_platform")]

    def __str__(self) -> str:
        return f"{self.issuer} ({self.client_id})"

    def clean(self) -> None:
        # Moodle's issuer has no closing slash, but an address copied from the browser has.
        self.issuer = self.issuer.rstrip("/")
        former = Platform.objects.filter(pk=self.pk).values_list("issuer", flat=True).first()
        for field, path in MOODLE_ENDPOINTS.items():
            if getattr(self, field) in ("", f"{former}{path}"):
                setattr(self, field, self.issuer + path)

    @property
    def origins(self) -> set[str]:
        """The sites that may frame our pages, and to which a teacher's choice of activity may be returned."""
        return {origin(self.issuer), origin(self.auth_url), origin(self.school_url)} - {""}


class Deployment(models.Model):
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="deployments")
    deployment_id = models.CharField("deployment ID", max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["platform", "deployment_id"], name="one_deployment")]

    def __str__(self) -> str:
        return self.deployment_id


class KeySet(models.Model):
    """A platform's public keys as last fetched, shared by all web processes."""

    url = models.CharField(primary_key=True, max_length=500)
    keys = models.JSONField(default=list)
    fetched_at = models.DateTimeField(null=True)
    # Limits the rate of fetches: each one moves this time on, and none is made while it is far in the future.
    rested_at = models.DateTimeField(default=timezone.now)
    failure = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.url


class ToolKey(models.Model):
    kid = models.CharField("key ID", primary_key=True, max_length=64)
    public_jwk = models.JSONField()
    encrypted_pem = models.TextField()
    signs_from = models.DateTimeField()

    class Meta:
        verbose_name = "signing key"
        ordering = ["-signs_from"]

    def __str__(self) -> str:
        return self.kid


class Login(models.Model):
    """The first half of a launch: a state and a nonce that one launch may use."""

    LIFETIME = timedelta(minutes=10)

    state = models.CharField(primary_key=True, max_length=64)
    nonce = models.CharField(max_length=64)
    platform = models.ForeignKey(Platform, models.CASCADE, db_index=False)
    used = models.BooleanField(default=False)
    # Starts the same launch afresh, for a browser that lost the cookie on the way.
    restart_url = models.TextField()
    # Moodle's course module id of the activity that is being opened.
    activity_id = models.BigIntegerField(null=True)
    # Keyed hashes, for the rate limits.
    address = models.CharField(max_length=32)
    caller = models.CharField(max_length=32)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["address", "created_at"], name="login_rate")]

    def __str__(self) -> str:
        return f"Login at {self.created_at}"


class Refusal(models.Model):
    """A line of the launch log. It holds no token and names no person."""

    reference = models.CharField(max_length=12, db_index=True)
    created_at = models.DateTimeField("time", default=timezone.now)
    step = models.CharField(max_length=20)
    cause = models.CharField(max_length=30)
    message = models.TextField()
    detail = models.TextField(blank=True)
    issuer = models.CharField("site", max_length=255, blank=True)
    address = models.CharField(max_length=32)

    class Meta:
        verbose_name = "refused launch"
        verbose_name_plural = "launch log"
        indexes = [models.Index(fields=["address", "created_at"], name="refusal_rate")]

    def __str__(self) -> str:
        return self.reference


class Invitation(models.Model):
    """Lets one named site register itself, once. Only a hash of its secret is kept."""

    LIFETIME = timedelta(days=3)

    site = models.CharField(
        "Moodle's address",
        max_length=255,
        validators=[validate_site],
        help_text="Such as https://moodle.example.edu. The invitation works for this site alone.",
    )
    other_addresses = models.CharField(
        max_length=1000,
        blank=True,
        validators=[validate_sites],
        help_text="Leave blank for Moodle. Canvas and Blackboard have their platform ID, sign-in and keys on other hosts "
        "than your school's: list those here, separated by spaces, such as https://canvas.instructure.com "
        "https://sso.canvaslms.com.",
    )
    token_hash = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField("expires", editable=False)
    used_at = models.DateTimeField("used", null=True, editable=False)

    def __str__(self) -> str:
        return f"Invitation for {self.site}"

    def covers(self, url: str) -> bool:
        return any(is_under(url, site) for site in [self.site, *self.other_addresses.split()])
