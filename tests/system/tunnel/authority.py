"""A company's own authority, made with OpenSSL."""

from streams import run

NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]


class Authority:
    def __init__(self, folder):
        self.folder, self.cert = folder, folder / "company.pem"
        files = ["-keyout", "company.key", "-out", self.cert]
        self.openssl("req", "-x509", *NEW_KEY, "-subj", "/CN=Company", *files)

    def issue(self, stem, common_name, alternative_names=None, days=1):
        """Writes STEM.pem and STEM.key, and returns the options that name them."""
        cert, key = self.folder / f"{stem}.pem", self.folder / f"{stem}.key"
        names = ["-addext", f"subjectAltName={alternative_names}"] if alternative_names else []
        request = self.openssl(
            "req", *NEW_KEY, "-subj", f"/CN={common_name}", *names, "-keyout", key
        )
        signer = ["-CA", self.cert, "-CAkey", "company.key", "-copy_extensions", "copy"]
        self.openssl("x509", "-req", *signer, "-days", days, "-out", cert, input=request)
        return ["--cert", cert, "--key", key]

    def openssl(self, *arguments, **options):
        return run("openssl", *arguments, cwd=self.folder, **options)
