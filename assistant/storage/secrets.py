"""The values of skills' SecretStr settings, stored in the system keyring and never in the settings file."""

from assistant.errors import HarkenError

_KEYRING_SERVICE = "harken"


def get_secret(skill: str, name: str) -> str:
    import keyring.errors

    try:
        return keyring.get_password(_KEYRING_SERVICE, f"{skill}.{name}") or ""
    except keyring.errors.KeyringError as error:
        raise HarkenError("The system keyring is locked or missing, so I can't read the secret.") from error


def set_secret(skill: str, name: str, value: str) -> None:
    """Store `value` in the keyring, or delete the secret if `value` is empty."""
    import keyring.errors

    try:
        if value:
            keyring.set_password(_KEYRING_SERVICE, f"{skill}.{name}", value)
        elif get_secret(skill, name):
            keyring.delete_password(_KEYRING_SERVICE, f"{skill}.{name}")
    except keyring.errors.KeyringError as error:
        raise HarkenError("The system keyring is locked or missing, so the secret was not saved.") from error
